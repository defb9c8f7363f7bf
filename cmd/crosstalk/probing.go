package main

type probingCommands struct{}
