"""The answerer that needs no model: it reads a request by its words, and asks when they leave a doubt."""
