#!/bin/sh
# Starts Garage, and gives it what it lacks of a layout, the bucket and the key.
set -eu

quietly() { garage "$@" >/dev/null 2>&1; }

set_up() {
    until quietly status; do sleep 0.2; done
    if garage layout show | grep -q "layout version: 0"; then
        # With one node, the capacity is no limit.
        garage layout assign --zone here --capacity 1T "$(garage node id --quiet | cut -d @ -f 1)"
        garage layout apply --version 1
    fi
    quietly key info "$KEY_ID" || garage key import --yes -n apostil "$KEY_ID" "$SECRET"
    quietly bucket info "$BUCKET" || garage bucket create "$BUCKET"
    garage bucket allow --read --write "$BUCKET" --key "$KEY_ID"
}

set_up >/dev/null &
exec garage server
