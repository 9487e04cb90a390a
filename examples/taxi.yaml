# 500 states, 6 actions and 300 first states. Too large for the iCEBreaker: use --board ulx3s-85f.
env:
  gymnasium: Taxi-v4
  options: {is_rainy: true}
