#!/bin/sh
helm upgrade --install cache vendor/cache -n shop --set port=6380
