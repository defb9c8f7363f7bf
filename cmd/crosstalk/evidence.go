package main

type evidenceCommands struct{}
