pools:
  cnb:
    accounts:
      main:
        tokenEnv: CNB_TOKEN
        repo: acme/windows
        quotaHours: 10
