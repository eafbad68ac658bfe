"""Control laws and the rules that choose their gains."""
