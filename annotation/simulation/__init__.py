"""Simulated annotators, and the generated displays of the demo."""
