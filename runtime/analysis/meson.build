sources += files('analysis.c', 'evaluate.c', 'interpreter.c', 'lexer.c', 'mistakes.c', 'outside.c',
  'overwrite.c', 'parse_declaration.c', 'parse_expression.c', 'parser.c', 'reduction_laws.c',
  'write_set.c')
sources += files('traits.c')
