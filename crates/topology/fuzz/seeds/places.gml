Creator "yFiles" # a comment
graph [ directed 1
  node [ id 1 label "Orl&#233;ans" graphics [ x 1.5 y -2 Line [ point [ x 0 ] ] ] ]
  edge [ source 1 target "b" weight 2e1 ]
  node [ id "b" Longitude 3 Latitude 4 ]
]
