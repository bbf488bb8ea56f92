//go:build linux

package main

func geoCases() []benchCase {
	g := &group{key: "geo", title: "Searching 1M places", goal: bar{each: 2.5}, floor: bar{mean: 2, each: 1}}
	// About 1.2 places to the square kilometre.
	const point = "1{r:10}.{r:100000} 4{r:10}.{r:100000}"
	places := fill(million, "GEOADD places "+point+" mem:{i} -> :1")
	const search = "GEOSEARCH places FROMLONLAT " + point
	return []benchCase{
		{group: g, name: "GEOSEARCH, 2 km", setup: places, probes: atDepths(32)(search + " BYRADIUS 2 km -> *")},
		{group: g, name: "GEOSEARCH, nearest 10 in a box", setup: places, probes: atDepths(32)(search + " BYBOX 10 10 km ASC COUNT 10 WITHDIST -> *")},
	}
}
