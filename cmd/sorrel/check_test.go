package main

import "fmt"

func Example_checkHelp() {
	fmt.Println(run([]string{"check", "--help"}))
	// Output:
	// usage: sorrel check [--salvage NEWDIR] DIR [--dbfilename NAME] [--setting value]
	// <nil>
}
