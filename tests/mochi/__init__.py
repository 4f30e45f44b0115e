"""Tests of `cardwright mochi`, and the stand-in that they run against."""
