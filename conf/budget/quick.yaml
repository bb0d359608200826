# At most 15 minutes on 2 cores, with the departures that docs/methods.md lists.
name: quick
departures: true
multi_source_temperature: null # GDSDA's temperature times the number of teachers
