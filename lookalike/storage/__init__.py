"""Files and their names: our types on disk, object stores, addresses, and a home that moves."""
