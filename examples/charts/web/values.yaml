image:
  tag: 1.4.0
memory: 256Mi
uploads: true
