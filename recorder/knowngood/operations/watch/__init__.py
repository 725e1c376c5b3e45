"""`watch`: runs that follow file events, with a timer behind them."""
