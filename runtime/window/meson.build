sources += files('in_flight.c')
