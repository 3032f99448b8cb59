spec:
  waves:
    - {wave: 1, group: platform, members: [b, c]}
