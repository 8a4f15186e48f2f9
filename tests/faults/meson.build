# These programs export the calls that they stand in for, and the libraries under them bind to those.
dl_dep = dependency('dl')
subject = executable('subject', 'subject.c', 'surroundings.c', export_dynamic: true,
  dependencies: [yoke_dep, dl_dep, dependency('openmp', language: 'c', required: false)])

fault_sources = files('growth.cpp', 'lifetime.cpp', 'processes.cpp')
if opencl_dep.found()
  fault_sources += files('devices.cpp', 'faulty_driver.c')
endif
fault_tests = executable('faults', fault_sources, export_dynamic: true,
  c_args: opencl_args, cpp_args: opencl_args, dependencies: [support_dep, opencl_dep, dl_dep])

fault_env = test_env + {
  'TEST_SUBJECT': subject.full_path(),
  'TEST_MANUAL': meson.project_source_root() / 'docs' / 'environment.md',
  'TEST_DEVICES': opencl_dep.found() ? 'cpu:1,opencl:1' : 'cpu:2',
}

# Those that may skip, or that end StarPU for their process, have a test each.
fault_cases = {
  'lifetime and sizes': '[lifetime]',
  'fragments, many arrays and full devices': '[growth]',
  'homes and temporary folders': '[home]',
  'a full home': '[full]',
  'variables': '[variables]',
  'a guest': '[guest]',
  'a decimal comma': '[locale]',
  'affinity and quotas': '[cores]',
  'OpenMP': '[openmp]',
}
if opencl_dep.found()
  fault_cases += {
    'failing devices': '[driver]',
    'a lost device': '[.lost]',
    'a broken OpenCL driver': '[.unlisted]',
    'no OpenCL platform': '[platform]',
  }
endif
foreach name, tag : fault_cases
  test(name, fault_tests, args: tag, suite: 'faults', env: fault_env, depends: subject, timeout: 180)
endforeach
