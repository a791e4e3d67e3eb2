"""Talking to a chat endpoint. The backend that scripts import is in engines/openai.py."""
