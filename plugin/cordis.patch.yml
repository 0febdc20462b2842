- insert:
    - id: dsh-attic-plugin
      name: dsh-attic-plugin
