#!/bin/sh
# Runs a command in a network namespace that has loopback alone, so that no client reaches out.
PATH=$PATH:/usr/sbin:/sbin exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
