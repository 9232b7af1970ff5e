memory: 512Mi
