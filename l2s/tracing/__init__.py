"""Looking inside a prediction: its steps, the features behind them, and their display."""
