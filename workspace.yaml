load_from:
  - python_module:
      module_name: oncostrata.orchestration.definitions
      location_name: oncostrata
