"""The store's side of a fleet. Nothing here touches the network.

Both ends: `membership`, `records`, `proposals`, `orders`, `clashes`, `invitations`, `site_log` and `restoring`.
A hub: `doors`, `access`, `presence`, `intake`, `vetting` and `merging`.
A door: `guard`, `outbox`, `replica` and `leases`.
"""
