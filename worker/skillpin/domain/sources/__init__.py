"""Where skills come from: addresses, refs, webhooks and retries."""
