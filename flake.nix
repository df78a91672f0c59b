{
  description = "Rebuilds an ML repository in a sandbox, checks its claims and signs the evidence";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-25.05";

  outputs = { self, nixpkgs }:
    let
      forEachSystem = make: builtins.listToAttrs (map
        (system: { name = system; value = make (parts nixpkgs.legacyPackages.${system}); })
        [ "x86_64-linux" "aarch64-linux" ]);

      # Python packages come from requirements.lock, so that there is one list of them.
      parts = pkgs: rec {
        inherit pkgs;
        tools = [ pkgs.bubblewrap pkgs.git pkgs.python311 pkgs.uv ];
        settings = ''
          unset PYTHONPATH PYTHONHOME
          export UV_PYTHON=${pkgs.python311}/bin/python3
          export LD_LIBRARY_PATH=${pkgs.lib.makeLibraryPath [ pkgs.stdenv.cc.cc pkgs.zlib ]}
        '';
        app = pkgs.writeShellApplication {
          name = "mlaudit";
          runtimeInputs = tools;
          text = settings + ''
            exec uv tool run --from ${self} --constraints ${self}/requirements.lock mlaudit "$@"
          '';
        };
      };
    in
    {
      apps = forEachSystem ({ app, ... }: {
        default = { type = "app"; program = "${app}/bin/mlaudit"; };
      });

      devShells = forEachSystem ({ pkgs, tools, settings, ... }: {
        default = pkgs.mkShell { packages = tools ++ [ pkgs.ruff ]; shellHook = settings; };
      });

      checks = forEachSystem ({ pkgs, app, ... }: {
        inherit app;
        lint = pkgs.runCommand "lint" { } "${pkgs.ruff}/bin/ruff check --no-cache ${self} && touch $out";
      });
    };
}
