"""Work that is made of trials or of bare simulations."""
