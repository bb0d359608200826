# The paper's text, then the authors' code where the text is silent.
name: paper
departures: false
multi_source_temperature: 5
