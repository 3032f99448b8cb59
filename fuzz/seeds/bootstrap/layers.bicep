param folder string = './clusters/east'

/* Two layers. */
resource flux 'Microsoft.KubernetesConfiguration/fluxConfigurations@2023-05-01' = {
  properties: {
    kustomizations: {
      ground: {
        path: folder // first
        wait: false
      }
      'my-apps': {
        path: './apps/${name}'
        dependsOn: [
          'ground'
        ]
      }
    }
  }
}
