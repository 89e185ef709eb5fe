"""The notes that agents keep, apart for each seat. No other part of the services reads them."""
