"""Runs libtpe's benchmark and writes its reports."""
