from fgws_detect.cli.main import main

main()
