# outcome-gate gates the project that holds this file.
contracts: contracts
validators: validators
