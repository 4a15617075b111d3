#define WEIGHED(u) (w[0] * u(0,0,-1) + w[1] * u + w[2] * u(1,0,1))
