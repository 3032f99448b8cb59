//! What kustomize makes of a folder without patches or generators: the manifests of its files.

use flux_render::{Builder, Built, Failure, Input, parse_yaml, path};
use krm_fn::{Fields, Source};

pub(crate) struct Verbatim;

impl Builder for Verbatim {
    fn version(&self) -> Option<&str> {
        None
    }

    fn build(&self, input: &Input) -> Result<Vec<Built>, Failure> {
        let mut objects = Vec::new();
        for (file, bytes) in
            input.files.iter().filter(|(file, _)| !file.ends_with("kustomization.yaml"))
        {
            let stream = parse_yaml(Source::read(file, &**bytes).unwrap(), &Fields::all())?;
            objects.extend(stream.items().into_iter().enumerate().map(|(position, item)| Built {
                position: Some(position),
                origin: Some(path::relative(&input.folder, file)),
                text: stream.source().text()[item.span()].into(),
            }));
        }
        Ok(objects)
    }
}
