1 |w the |s:2 size:1.5 kind:a
2 0.5 |w café :0.25
3 | ran
