apiVersion: v2
name: shop
description: A small web shop, for the demo
version: 1.0.0
appVersion: 2.4.0
