//! The options of `jeton run`, kept as typed, so that any of them can be varied or repeated.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use jeton_workbench::{RunOptions, Setup};
use serde::{Deserialize, Serialize};

/// Options of `jeton run` by their long names. A switch has no value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TypedOptions(pub Vec<(String, Option<String>)>);

impl TypedOptions {
    fn known() -> Command {
        Self::augment_args(Command::new("run"))
    }

    /// The file that `--properties` names.
    pub fn properties(&self) -> Option<&str> {
        self.0.iter().find(|(option, _)| option == "properties")?.1.as_deref()
    }

    /// Whether the option or parameter called `name` is given.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(option, value)| {
            let param = value.as_deref().and_then(|value| value.split_once('='));
            option == name || option == "param" && param.is_some_and(|(param, _)| param == name)
        })
    }

    /// Gives `value` to the option called `name` or, if there is none, to the parameter.
    pub(crate) fn set(&mut self, name: &str, value: &str) {
        let known = Self::known();
        let option = known.get_arguments().find(|option| option.get_long() == Some(name));
        match (option.map(|option| option.get_action().takes_values()), value) {
            (_, "none") | (Some(false), "false") => {}
            (Some(false), "true") => self.0.push((name.into(), None)),
            (Some(_), _) => self.0.push((name.into(), Some(value.into()))),
            (None, _) => self.0.push(("param".into(), Some(format!("{name}={value}")))),
        }
    }

    /// The same without the option called `name`.
    pub(crate) fn without(&self, name: &str) -> Self {
        Self(self.0.iter().filter(|(option, _)| option != name).cloned().collect())
    }

    /// As they would be typed.
    pub(crate) fn words(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(name, value)| match value {
            Some(value) if value.starts_with('-') => vec![format!("--{name}={value}")],
            value => std::iter::once(format!("--{name}")).chain(value.clone()).collect(),
        })
    }
}

impl Args for TypedOptions {
    fn augment_args(command: Command) -> Command {
        RunOptions::augment_args(Setup::augment_args(command))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for TypedOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut typed = Vec::new();
        for option in Self::known().get_arguments() {
            let (id, name) = (option.get_id().as_str(), option.get_long().unwrap_or_default());
            if matches.value_source(id) == Some(ValueSource::CommandLine) {
                let takes_values = option.get_action().takes_values();
                let values = matches.get_raw(id).into_iter().flatten();
                typed.extend(values.map(|value| {
                    (name.to_owned(), takes_values.then(|| value.to_string_lossy().into_owned()))
                }));
            }
        }
        Ok(Self(typed))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|typed| *self = typed)
    }
}
