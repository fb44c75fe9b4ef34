"""`facelatch bench`: the product and its peers, on the same frames in the same run."""
