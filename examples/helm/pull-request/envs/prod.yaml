memory: 512Mi
uploads: false
