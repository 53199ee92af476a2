# Ocean waves on the bob. Bring a Spotter buoy's displacement log (*_FLT.csv): --csv FILE.
forces:
  - kind: record
    at: bob
    time: GPS_Epoch_Time(s)
    column: outz(mm)
    deviation: 0.1
    interpolation: cubic
  - {kind: noise, at: cart, deviation: 0.1}
