//! Reading a BIF file.

use std::collections::BTreeMap;

use core_data::text::{count, number, quoted};
use core_data::{DataError, Field, Schema};

use super::tokens::{Token, Tokens};
use super::{REAL_CATEGORY, REAL_NAME};
use crate::Error;
use crate::network::{Cases, Family, Mechanism, Network, State};
use crate::rows::MAX_COLUMNS;

/// Probabilities that miss a sum of one by up to the first stay as written, and by up to the second
/// are taken as rounded, and rescaled.
const EXACT_SUM: f64 = 1e-6;
const ROUNDED_SUM: f64 = 0.02;

/// `source` names the text in errors.
pub(crate) fn read(source: &str, text: &str) -> Result<Network, Error> {
    let mut parser =
        Parser { tokens: Tokens::new(source, text), fields: Vec::new(), real_fields: Vec::new() };
    let mut nodes = BTreeMap::new();
    loop {
        match parser.tokens.next() {
            Token::Word("network") => parser.network()?,
            Token::Word("variable") => parser.variable()?,
            Token::Word("probability") => {
                let (family, mechanism) = parser.probability()?;
                if let Some((Family { child, .. }, _)) =
                    nodes.insert(family.child, (family, mechanism))
                {
                    return Err(parser.fault(child, "has two tables of probabilities").into());
                }
            }
            Token::End if !parser.fields.is_empty() => break,
            found => {
                return Err(parser
                    .tokens
                    .unexpected(found, "`network`, `variable` or `probability`")
                    .into());
            }
        }
    }
    if let Some(bare) = (0..parser.fields.len()).find(|node| !nodes.contains_key(node)) {
        return Err(parser.fault(bare, "has no table of probabilities").into());
    }
    let (families, mechanisms) = nodes.into_values().unzip();
    Network::from_state(State::given(Schema::new(parser.real_fields)?, families, mechanisms))
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    /// As the file spells them.
    fields: Vec<Field>,
    real_fields: Vec<Field>,
}

impl<'a> Parser<'a> {
    fn fault(&self, node: usize, problem: impl std::fmt::Display) -> DataError {
        self.tokens.error(format!("{} {problem}", quoted(self.fields[node].name())))
    }

    fn network(&mut self) -> Result<(), DataError> {
        self.tokens.words_until('{')?;
        loop {
            match self.tokens.next() {
                Token::Word("property") => drop(self.tokens.property()),
                Token::Sign('}') => return Ok(()),
                found => return Err(self.tokens.unexpected(found, "`property` or `}`")),
            }
        }
    }

    fn variable(&mut self) -> Result<(), DataError> {
        DataError::check_limit("variables", self.fields.len() + 1, MAX_COLUMNS)?;
        let name = self.tokens.words_until('{')?.join(" ");
        let (mut declared, mut labels, mut properties) =
            (String::new(), Vec::new(), BTreeMap::new());
        loop {
            match self.tokens.next() {
                Token::Word("property") => {
                    if let [key, "=", text] = self.tokens.property()[..] {
                        properties.insert(key.to_owned(), text);
                    }
                }
                Token::Word("type") => {
                    match self.tokens.next() {
                        Token::Word("discrete") => self.tokens.expect('[')?,
                        found => return Err(self.tokens.unexpected(found, "`discrete`")),
                    }
                    declared = self.tokens.words_until(']')?.concat();
                    self.tokens.expect('{')?;
                    labels = self.tokens.words_until('}')?;
                    self.tokens.takes(';');
                }
                Token::Sign('}') => break,
                found => return Err(self.tokens.unexpected(found, "`type`, `property` or `}`")),
            }
        }
        self.fields.push(Field::category(&name, &labels));
        let real = |(at, &label): (usize, &&'a str)| {
            *properties.get(&format!("{REAL_CATEGORY}{at}")).unwrap_or(&label)
        };
        let real_name = properties.get(REAL_NAME).copied().unwrap_or(&name);
        self.real_fields.push(Field::category(real_name, labels.iter().enumerate().map(real)));
        let (node, distinct) = (self.fields.len() - 1, self.size(self.fields.len() - 1));
        if distinct == 0 || distinct != labels.len() || declared.parse() != Ok(distinct) {
            let (declared, listed) = (quoted(&declared), count(distinct, "distinct category"));
            return Err(self
                .fault(node, format_args!("declares {declared} categories, and lists {listed}")));
        }
        Ok(())
    }

    fn size(&self, node: usize) -> usize {
        self.fields[node].labels().len()
    }

    fn probability(&mut self) -> Result<(Family, Mechanism), DataError> {
        self.tokens.expect('(')?;
        let mut members = Vec::new();
        for name in self.tokens.words_until(')')? {
            let node = self.fields.iter().position(|field| field.name() == name);
            match node.ok_or_else(|| {
                self.tokens.error(format!("no variable {} has been declared", quoted(name)))
            })? {
                node if members.contains(&node) => return Err(self.fault(node, "is named twice")),
                node => members.push(node),
            }
        }
        let Some((&child, parents)) = members.split_first() else {
            return Err(self.tokens.unexpected(Token::Sign(')'), "a variable"));
        };
        self.tokens.expect('{')?;
        let combinations =
            parents.iter().map(|&parent| self.size(parent)).fold(1, usize::saturating_mul);
        let (mut special, mut default) = (BTreeMap::new(), None);
        loop {
            match self.tokens.next() {
                Token::Word("property") => drop(self.tokens.property()),
                Token::Word("default") => default = Some(self.lines(child, 1)?.remove(0)),
                Token::Word("table") => {
                    for (mut line, shares) in
                        self.lines(child, combinations)?.into_iter().enumerate()
                    {
                        let mut codes = vec![0; parents.len()];
                        for (code, &parent) in codes.iter_mut().zip(parents).rev() {
                            (*code, line) =
                                ((line % self.size(parent)) as u32, line / self.size(parent));
                        }
                        special.insert(codes, shares);
                    }
                }
                Token::Sign('(') => {
                    let codes = self.combination(child, parents)?;
                    if special.insert(codes, self.lines(child, 1)?.remove(0)).is_some() {
                        return Err(self.fault(child, "has this combination of its parents twice"));
                    }
                }
                Token::Sign('}') => break,
                found => {
                    return Err(self.tokens.unexpected(found, "`table`, `default`, `(` or `}`"));
                }
            }
        }
        if default.is_none() && special.len() < combinations {
            let problem = format!(
                "has probabilities for {} of its parents' {combinations} combinations",
                special.len()
            );
            return Err(self.fault(child, problem));
        }
        // Without a default, the average serves a parent's category that the file lacks.
        let average = |code: usize| {
            special.values().map(|shares| shares[code]).sum::<f64>() / special.len() as f64
        };
        let general = default.unwrap_or_else(|| (0..self.size(child)).map(average).collect());
        let family = Family { child, numeric: Vec::new(), discrete: parents.to_vec() };
        Ok((
            family,
            Mechanism::Probabilities(Cases { general, special: special.into_iter().collect() }),
        ))
    }

    fn combination(&mut self, child: usize, parents: &[usize]) -> Result<Vec<u32>, DataError> {
        let labels = self.tokens.words_until(')')?;
        if labels.len() != parents.len() {
            let (parents, named) =
                (count(parents.len(), "parent"), count(labels.len(), "category"));
            return Err(
                self.fault(child, format_args!("has {parents}, but this line names {named}"))
            );
        }
        let code = |(&parent, label): (&usize, &str)| {
            let code = self.fields[parent].labels().find(label);
            code.ok_or_else(|| {
                self.fault(parent, format_args!("has no category {}", quoted(label)))
            })
        };
        parents.iter().zip(labels).map(code).collect()
    }

    /// The child's probabilities for so many combinations, which the file gives category by category.
    fn lines(&mut self, child: usize, combinations: usize) -> Result<Vec<Vec<f64>>, DataError> {
        let words = self.tokens.words_until(';')?;
        let wanted = combinations.saturating_mul(self.size(child));
        if words.len() != wanted {
            return Err(self.fault(
                child,
                format_args!("needs {} here, not {}", count(wanted, "probability"), words.len()),
            ));
        }
        let share = |&word: &&str| {
            let share = word.parse().ok().filter(|share| (0.0..=1.0).contains(share));
            share.ok_or_else(|| {
                self.tokens.unexpected(Token::Word(word), "a probability from 0 to 1")
            })
        };
        let line = |first: usize| {
            let shares = words[first..]
                .iter()
                .step_by(combinations)
                .map(share)
                .collect::<Result<Vec<f64>, _>>()?;
            match shares.iter().sum::<f64>() {
                sum if (sum - 1.0).abs() <= EXACT_SUM => Ok(shares),
                sum if (sum - 1.0).abs() <= ROUNDED_SUM => {
                    Ok(shares.iter().map(|share| share / sum).collect())
                }
                sum => Err(self.fault(
                    child,
                    format_args!("has probabilities that sum to {}, not 1", number(sum)),
                )),
            }
        };
        (0..combinations).map(line).collect()
    }
}
