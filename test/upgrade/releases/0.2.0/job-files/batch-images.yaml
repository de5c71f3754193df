prompt: "Describe the picture: {{ text }}"
limits: { concurrency: 1 }
