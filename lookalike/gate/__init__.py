"""Whether a new release may become the champion."""
