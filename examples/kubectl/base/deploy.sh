#!/bin/sh
kubectl apply -n shop -k web
