"""The one immutable thing that training makes and queries are answered from."""
