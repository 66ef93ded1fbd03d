"""Pretrained networks, whose vectors become features."""
