#!/bin/sh
helm upgrade --install web charts/web -n shop --create-namespace -f envs/prod.yaml --set image.tag="$1"
