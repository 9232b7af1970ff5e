apiVersion: v2
name: chart-drift
description: The Chart Drift GitHub App
version: 0.1.0
appVersion: 0.1.0
