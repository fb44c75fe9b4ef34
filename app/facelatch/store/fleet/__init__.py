"""The store's side of a fleet. Nothing here touches the network.

Both ends: `membership`, `records`, `proposals`, `orders`, `clashes`, `invitations` and `site_log`.
A hub: `doors`, `access`, `presence`, `intake`, `vetting` and `merging`.
A door: `guard`, `outbox`, `replica`, `leases` and `restoring`.
"""
