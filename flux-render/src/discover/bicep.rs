//! The folders that a Flux configuration in Bicep applies. Only its tokens and braces are read.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use krm_fn::Source;
use regex::{NoExpand, Regex};

use super::launch::{COMPUTED, Launch};
use crate::artifact::Layer;
use crate::site::Site;

const INTERPOLATION: &str = r"\$\{[^{}\n]*\}";

pub(super) fn read(source: &Arc<Source>) -> Vec<Launch> {
    let tokens = tokens_of(source.text());
    let constants = constants_in(&tokens);
    let (mut launches, mut open) = (Vec::new(), Vec::<Layer>::new());
    // How many objects are open around the key `kustomizations`, until the innermost closes.
    let mut list_depth = None;
    for (at, token) in tokens.iter().enumerate() {
        match (*token, &tokens[at + 1..], open.last_mut()) {
            ("{", ..) => {
                let name = if let [.., key, ":"] = tokens[..at] { unquoted(key) } else { "" };
                open.push(Layer { name: name.into(), ..Layer::default() });
            }
            ("}", ..) => {
                let closed = open.pop().filter(|own| !own.name.is_empty() && !own.path.is_empty());
                list_depth.take_if(|depth| open.len() < *depth);
                if let Some(Launch { layers, .. }) = launches.last_mut() {
                    layers.extend(
                        closed.filter(|_| list_depth.is_some_and(|own| own + 1 == open.len())),
                    );
                }
            }
            (key, [":", ..], _) if unquoted(key) == "kustomizations" => {
                launches.push(Launch { site: Site::in_file(source.name()), ..Launch::default() });
                list_depth = Some(open.len());
            }
            (key, [":", value @ ..], Some(layer)) => set(layer, unquoted(key), value, &constants),
            _ => {}
        }
    }
    // The two branches of a condition repeat the same ones.
    for Launch { layers, .. } in &mut launches {
        *layers = layers.drain(..).unique_by(|own| own.name.clone()).collect();
    }
    launches
}

/// `value` has all tokens from the colon on.
fn set(layer: &mut Layer, key: &str, value: &[&str], constants: &HashMap<&str, String>) {
    match (key, value) {
        ("path", [path, ..]) => {
            let constant = || constants.get(path.rsplit('.').next()?).cloned();
            layer.path = text_of(path).or_else(constant).unwrap_or_default();
        }
        ("dependsOn", ["[", rest @ ..]) => {
            let items = rest.iter().take_while(|own| !["[", "]"].contains(own));
            layer.depends_on = items.filter_map(|own| text_of(own)).collect();
        }
        ("wait", ["false", ..]) => layer.skips_wait = true,
        _ => {}
    }
}

/// Strings with their quotes, dotted names, and single signs.
fn tokens_of(text: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"//.*|(?s:/\*.*?(?:\*/|$))";
        let string = format!(r"(?s:'''.*?(?:'''|$))|'(?:\\.|{INTERPOLATION}|[^'\r\n])*'?");
        Regex::new(&format!(r"{comment}|{string}|[\w.]+|\S")).expect("the pattern is valid")
    });
    let tokens = TOKEN.find_iter(text).map(|token| token.as_str());
    // Division goes with the comments, and no path needs it.
    tokens.filter(|token| !token.starts_with('/')).collect()
}

/// The text of each variable, parameter or field, if the file sets only one for its name.
fn constants_in<'a>(tokens: &[&'a str]) -> HashMap<&'a str, String> {
    let assignment = |at| match tokens[at..] {
        [name, "string", "=", value, ..] | [name, ":" | "=", value, ..] => {
            Some((unquoted(name), text_of(value)?))
        }
        _ => None,
    };
    let all = (0..tokens.len()).filter_map(assignment).into_group_map().into_iter();
    all.filter_map(|(name, texts)| Some((name, texts.into_iter().all_equal_value().ok()?)))
        .collect()
}

fn text_of(token: &str) -> Option<String> {
    static COMPUTATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(INTERPOLATION).expect("the pattern is valid"));
    token
        .starts_with('\'')
        .then(|| COMPUTATION.replace_all(unquoted(token), NoExpand(COMPUTED)).into())
}

fn unquoted(token: &str) -> &str {
    token.trim_matches('\'')
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "\
resource flux 'a' = {
  properties: {
    kustomizations: {
      ground: {
        path: 'ground'
        wait: false
      }
      apps: {
        path: 'apps/${name}'
        dependsOn: ['ground']
      }
    }
  }
}
";

    fn layers(text: &str) -> String {
        let describe = |Layer { name, path, depends_on, skips_wait }| {
            format!("{name}={path}{depends_on:?}{}", if skips_wait { "!" } else { "" })
        };
        let launches = read(&Source::new("main.bicep", text).into());
        launches.into_iter().flat_map(|own| own.layers).map(describe).join(" ")
    }

    #[test]
    fn the_layers_are_the_same_however_the_file_is_written() {
        let variables = "postBuild: {substitute: {path: 'other'}}\n dependsOn";
        for text in [
            CLEAN.to_owned(),
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
            CLEAN.replace("  ", ""),
            CLEAN.replace(':', "\t: "),
            CLEAN.replace('\n', " // it's }\n").replace("path:", "path: /* 'old' */"),
            CLEAN.replace("kustomizations", "'kustomizations'").replace("apps:", "'apps':"),
            CLEAN.replace("dependsOn", variables),
            CLEAN.replace("${name}", "${isLive ? 'live' : 'test'}"),
            CLEAN.replace("wait", r"note: 'it\'s {', wait"),
            format!("var note = '''\nit's in files/*.yaml\n'''\n{CLEAN}/* end */"),
            format!("param first string = 'ground'\n{}", CLEAN.replace("h: 'ground'", "h: first")),
            format!(
                "{CLEAN}var other = {{a: {{b: {{c: {{path: 'other'}}}}}}}}\n{{a: {{path: 'b'}}}}"
            ),
        ] {
            assert_eq!(layers(&text), r#"ground=ground[]! apps=apps/${}["ground"]"#, "{text}");
        }
    }

    #[test]
    fn the_branches_of_a_condition_give_each_layer_once() {
        let text = "{kustomizations: on ? {a: {path: 'a'}, b: {path: 'b'}} : {a: {path: 'a'}}}";
        assert_eq!(layers(text), "a=a[] b=b[]");
    }
}
